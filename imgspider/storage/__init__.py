"""What is kept on disk: the job, the state between runs, the record files and the images."""
