"""The filters behind the methods `regions`, `texture` and `defects`, on 2-D images."""
