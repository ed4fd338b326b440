"""Taking the steps of an eval run. The registry plans it, grades it and sums it up."""
