"""All of Tierwise's logic. Nothing here imports Streamlit."""
