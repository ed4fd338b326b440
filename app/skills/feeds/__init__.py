"""Read-only URLs from which stock installers fetch served skills."""
