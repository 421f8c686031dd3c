//! Where attempts run: in this process, or on workers that a carrier reaches.

mod carrier;

pub use carrier::{Carriage, Carrier};
