"""Orders a search's candidates by how well they did on earlier tables that resemble the new one."""
