"""Arrays between the processes of a job, over MPI. A process that runs alone never loads MPI."""
