"""The picture of a clustered table: `views` says what it shows, and the others draw that."""
