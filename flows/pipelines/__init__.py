"""A pipeline's jobs as plain steps, the Prefect flows over them, and the scheduler."""
