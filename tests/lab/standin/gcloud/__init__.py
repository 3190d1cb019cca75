"""A stand-in for gcloud and for the Google Cloud project behind it. It opens no connection to Google."""
