"""The filters behind the methods `regions`, `texture` and `defects`, on flat images."""
