"""The Grafana container that `ringside start --grafana` manages, and its dashboard's queries."""
