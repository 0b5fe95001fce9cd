"""One file of workloads for each engine. Each lists its own in WORKLOADS."""
