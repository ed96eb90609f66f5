/* A transport over MPI. It is compiled with the caller's MPI, since no two have one binary interface. */
#include "deuteron_mpi.h"

#include <stdlib.h>
#include <string.h>

/* MPI counts in int, so a longer message goes in pieces. Those with one tag arrive in order. */
enum { PIECE = 1 << 30, TAG = 0 };

static int piece_at(const deuteron_transport_message* message, int64_t offset) {
  return message->bytes - offset < PIECE ? (int)(message->bytes - offset) : PIECE;
}

static int count_pieces(const deuteron_transport_message* messages, int64_t count) {
  int pieces = 0;
  for (int64_t i = 0; i < count; i++) pieces += (int)((messages[i].bytes + PIECE - 1) / PIECE);
  return pieces;
}

/* A failure may leave other requests pending. The first so many are receives, and must end before their memory is
 * freed. A send cannot be taken back, and to wait for it could be to wait for ever. */
static void abandon(MPI_Request* requests, int count, int receives) {
  for (int i = 0; i < count; i++) {
    if (requests[i] == MPI_REQUEST_NULL) continue;
    if (i < receives) {
      MPI_Cancel(&requests[i]);
      MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    } else {
      MPI_Request_free(&requests[i]);
    }
  }
}

static int32_t transfer(void* context, const deuteron_transport_message* sends, int64_t send_count,
                        const deuteron_transport_message* receives, int64_t receive_count) {
  const MPI_Comm communicator = *(MPI_Comm*)context;
  const int receive_pieces = count_pieces(receives, receive_count);
  const size_t most = (size_t)(count_pieces(sends, send_count) + receive_pieces) + 1;
  MPI_Request* requests = malloc(most * sizeof *requests);
  MPI_Status* statuses = malloc(most * sizeof *statuses);
  int code = requests && statuses ? MPI_SUCCESS : MPI_ERR_NO_MEM, begun = 0;

  for (int64_t i = 0; i < receive_count + send_count; i++) {
    const deuteron_transport_message* message = i < receive_count ? &receives[i] : &sends[i - receive_count];
    for (int64_t offset = 0; offset < message->bytes && code == MPI_SUCCESS; offset += PIECE) {
      char* data = (char*)message->data + offset;
      const int bytes = piece_at(message, offset);
      const int rank = (int)message->rank;
      code = i < receive_count ? MPI_Irecv(data, bytes, MPI_BYTE, rank, TAG, communicator, &requests[begun])
                               : MPI_Isend(data, bytes, MPI_BYTE, rank, TAG, communicator, &requests[begun]);
      begun += code == MPI_SUCCESS;
    }
  }
  if (code == MPI_SUCCESS) code = MPI_Waitall(begun, requests, statuses);
  if (code != MPI_SUCCESS) abandon(requests, begun, receive_pieces);

  /* A short piece means that the ranks made different calls. */
  for (int64_t i = 0, piece = 0; i < receive_count; i++) {
    for (int64_t offset = 0; offset < receives[i].bytes && code == MPI_SUCCESS; offset += PIECE) {
      int received = 0;
      MPI_Get_count(&statuses[piece++], MPI_BYTE, &received);
      if (received != piece_at(&receives[i], offset)) code = MPI_ERR_COUNT;
    }
  }
  free(requests);
  free(statuses);
  return code == MPI_SUCCESS ? 0 : code;
}

static void release(void* context) {
  int is_finalized = 0;
  MPI_Finalized(&is_finalized);
  if (!is_finalized) MPI_Comm_free((MPI_Comm*)context);
  free(context);
}

static bool is_running(void) {
  int is_initialized = 0, is_finalized = 0;
  MPI_Initialized(&is_initialized);
  MPI_Finalized(&is_finalized);
  return is_initialized && !is_finalized;
}

deuteron_status deuteron_ranks_from_mpi(MPI_Comm communicator, deuteron_ranks* ranks) {
  deuteron_transport transport = {0};
  MPI_Comm* own = ranks && is_running() && communicator != MPI_COMM_NULL ? malloc(sizeof *own) : NULL;
  if (own && MPI_Comm_dup(communicator, own) == MPI_SUCCESS) {
    MPI_Comm machine;
    MPI_Comm_rank(*own, &transport.rank);
    MPI_Comm_size(*own, &transport.count);
    MPI_Comm_split_type(*own, MPI_COMM_TYPE_SHARED, transport.rank, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &transport.local_rank);
    MPI_Allreduce(&transport.rank, &transport.machine, 1, MPI_INT, MPI_MIN, machine);
    MPI_Comm_free(&machine);
    MPI_Comm_set_errhandler(*own, MPI_ERRORS_RETURN);
    const char* setting = getenv("DEUTERON_GPU_AWARE_MPI");
    transport.is_gpu_aware = setting && strcmp(setting, "1") == 0;
    transport.transfer = transfer;
    transport.release = release;
    transport.context = own;
  } else {
    /* The empty transport is refused, with a message. */
    free(own);
  }
  return deuteron_ranks_create(&transport, ranks);
}

deuteron_status deuteron_ranks_from_fortran_mpi(MPI_Fint communicator, deuteron_ranks* ranks) {
  return deuteron_ranks_from_mpi(is_running() ? MPI_Comm_f2c(communicator) : MPI_COMM_NULL, ranks);
}
