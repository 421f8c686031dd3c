//! Confinement for untrusted code.
