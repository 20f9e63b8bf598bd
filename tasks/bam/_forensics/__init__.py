"""Support for `bam/data-forensics-v0`: the rig, its faults, its files, the grader and the solution."""
