//! Checks against real cloud-init.
