//! The HTTPS endpoint that kube-apiserver calls, and the configurations that point it there.
