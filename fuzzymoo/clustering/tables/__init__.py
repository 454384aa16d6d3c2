"""Real tables: reading them, choosing and scaling their columns, clustering and writing them."""
