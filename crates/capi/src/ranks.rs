//! Processes that share a problem.

use crate::device::{Context, deuteron_device};
use crate::handle::{Object, create, deuteron_handle, get, optional};
use crate::pointers::given;
use crate::status::{Result, deuteron_status};
use crate::transport::{CheckedTransport, deuteron_transport};
use deuteron_runtime::Ranks;
use deuteron_runtime::internal::transport::ranks_over;
use std::sync::Arc;

/// Processes that share a problem. All make the same calls with it, in the same order.
pub type deuteron_ranks = deuteron_handle;

impl Object for Ranks {
    const KIND: &str = "ranks";
}

/// This process alone for 0.
pub(crate) fn or_alone(ranks: deuteron_ranks) -> Result<Ranks> {
    Ok(optional::<Ranks>(ranks)?.map_or_else(Ranks::alone, Arc::unwrap_or_clone))
}

/// Joins the ranks of a transport; all must call it. Unless the library's threads have started, ranks that share cores
/// divide them.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_ranks_create(
    transport: Option<&deuteron_transport>,
    ranks: Option<&mut deuteron_ranks>,
) -> deuteron_status {
    create(ranks, || {
        let ranks = ranks_over(Arc::new(CheckedTransport::new(*given(transport, "the transport")?)?));
        if let Some(count) = deuteron_support::threads::count(None, &ranks, drop)? {
            _ = rayon::ThreadPoolBuilder::new().num_threads(count).build_global();
        }
        Ok(ranks)
    })
}

/// Opens the best device for this rank, so that the ranks of a machine spread over its GPUs. All must call it.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_ranks_device(
    ranks: deuteron_ranks,
    device: Option<&mut deuteron_device>,
) -> deuteron_status {
    create(device, || Ok(Context::new(get::<Ranks>(ranks)?.best_device()?)))
}
