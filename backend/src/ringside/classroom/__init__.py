"""Who may run what: students, their quotas and predictions, and the instructor."""
