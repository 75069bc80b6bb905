"""Ringside's backend. Data flows one way: route, queue, runner, store, stream."""
