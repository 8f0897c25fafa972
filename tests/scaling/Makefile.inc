# Costs that must grow no faster than the number of blocks, teams, forests or graphs.
