"""Clusters of any shape: a cluster tree finds them, and unions of ellipsoids describe them."""
