"""LTI 1.3: registration, launches and grade passback. Teaching is in `classroom`."""
