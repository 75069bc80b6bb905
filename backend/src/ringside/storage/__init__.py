"""The SQLite database: runs, events, students and predictions. All SQL is here."""
