"""What several scripts share: paths, processes, tables and the choice of parts."""
