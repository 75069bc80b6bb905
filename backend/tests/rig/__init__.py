"""What the backend's tests stand on: real engines, real processes and a trial lab."""
