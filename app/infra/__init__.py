"""What the server runs on: the database, outside programs and models, the job queue and logs."""
