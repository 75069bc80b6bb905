"""The labs on offer: their manifests, and the parameters that they accept."""
