"""The backend for ACE-Step's own REST server, `acestep-api`."""
