//! Controllers: each observes the cluster, works out what should be, and applies it.
