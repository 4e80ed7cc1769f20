//! What must hold for every adapter.
