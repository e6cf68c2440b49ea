(async () => {
  const axis = { automargin: true, fixedrange: true, gridcolor: "#eceef3", zeroline: false, ticklabelstandoff: 6 };
  const template = {
    layout: {
      font: { family: "system-ui, sans-serif", size: 12, color: "#1d1d1f" },
      margin: { l: 10, r: 20, t: 10, b: 30 },
      legend: { orientation: "h", traceorder: "normal", x: 0, y: 1, yanchor: "bottom" },
      xaxis: axis,
      yaxis: axis,
    },
  };
  for (const [name, chart] of Object.entries(JSON.parse(document.getElementById("charts").textContent))) {
    const options = { displayModeBar: false, responsive: true };
    const plot = await Plotly.newPlot(`chart-${name}`, chart.data, { template, ...chart.layout }, options);
    if (chart.filters) plot.on("plotly_click", ({ points }) => explore(chart.filters, points[0].customdata));
  }
  document.body.dataset.drawn = performance.now();
})();
