//! Every operation against dense matrices of small whole numbers, which all types multiply exactly.

mod building;
mod dense;
mod factors;
mod files;
mod least_squares;
mod products;
mod reference_systems;
mod solvers;
mod systems;

use deuteron_runtime::{Device, Stream};
use deuteron_sparse::BlockShape;

fn block(text: &str) -> BlockShape {
    text.parse().unwrap()
}

fn stream(device: &str) -> Stream {
    Device::open(device.parse().unwrap()).unwrap().stream().unwrap()
}

fn message<T: std::fmt::Debug>(result: deuteron_sparse::Result<T>) -> String {
    result.unwrap_err().to_string()
}
