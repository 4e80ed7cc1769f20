//! Restores and moves.
