"""Navigation, session state, Streamlit configuration and static files."""
