"""Drawing a chart with Bokeh, HoloViews or Matplotlib."""
