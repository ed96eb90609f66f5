/* The ranks of a caller's MPI communicator. Link `Deuteron::mpi`, or compile deuteron_mpi.c with the same MPI. */
#ifndef DEUTERON_MPI_H
#define DEUTERON_MPI_H

#include <mpi.h>

#include "deuteron.h"

#ifdef __cplusplus
extern "C" {
#endif

/* All ranks of the communicator must call it. Deuteron talks on a duplicate, and only from the threads that call it.
 * It has threads of its own, so start MPI with MPI_THREAD_FUNNELED or more.
 * Release the ranks, and whatever was made with them, before MPI_Finalize. */
deuteron_status deuteron_ranks_from_mpi(MPI_Comm communicator, deuteron_ranks* ranks);
deuteron_status deuteron_ranks_from_fortran_mpi(MPI_Fint communicator, deuteron_ranks* ranks);

#ifdef __cplusplus
}

#include "deuteron/handle.hpp"

namespace deuteron {
inline Ranks ranks_from(MPI_Comm communicator) { return Ranks(Handle::made(deuteron_ranks_from_mpi, communicator)); }
}  // namespace deuteron
#endif

#endif
