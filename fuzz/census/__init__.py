"""The published page of bugs: each listed repro is measured on many compilers, and the page is made from that."""
