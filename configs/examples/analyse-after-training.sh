#!/bin/sh
# Queues a Slurm training job, and behind it the analysis of its captures in 8 shards.
# Usage: analyse-after-training.sh TRAINING_SCRIPT CAPTURES OUT
set -eu

training=$(sbatch --parsable "$1")
# That prints JOB, or JOB;CLUSTER if the script chose among clusters.
case $training in *\;*) cluster=${training#*;} ;; *) cluster= ;; esac
exec tracemill submit "$2" -o "$3" --shards 8 -- ${cluster:+"--clusters=$cluster"} \
    --dependency="afterok:${training%%;*}" --cpus-per-task=16 --mem=32G --time=30
