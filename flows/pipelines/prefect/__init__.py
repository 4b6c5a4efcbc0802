"""All that touches Prefect: the flows, the server and the schedules."""
