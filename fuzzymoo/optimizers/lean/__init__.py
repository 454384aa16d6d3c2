"""pymoo's bookkeeping with less overhead. It changes no search."""
