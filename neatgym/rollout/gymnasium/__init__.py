"""The Gymnasium engine: any environment, in this process, in workers or on a cluster."""
