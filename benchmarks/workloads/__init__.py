"""One module per method family, each with a list `WORKLOADS`."""
