// What a reader sees on the page. Marks are read off the drawn axes, as with a ruler, and never
// from the numbers that the page gives for them.
(() => {
	const all = (selector, root = document) => [...root.querySelectorAll(selector)];
	const middle = (element) => {
		const box = element.getBoundingClientRect();
		return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
	};

	// "10 GFLOP/s" is 1e10.
	const number = (text) => {
		const [, digits, prefix] = text.replaceAll(",", "").match(/^([-+.\de]+) ?([kMGTPE](?=[BF]))?/);
		return digits * 1000 ** (prefix ? "kMGTPE".indexOf(prefix) + 1 : 0);
	};

	// From a pixel to a value, by the first and last grid lines of an axis and their labels.
	const scale = (chart, axis, logarithmic) => {
		const ticks = all(`.tick.${axis}`, chart);
		const [first, last] = [ticks[0], ticks.at(-1)].map((tick) => ({
			pixel: middle(tick.previousElementSibling)[axis],
			value: number(tick.textContent),
		}));
		return (pixel) => {
			const share = (pixel - first.pixel) / (last.pixel - first.pixel);
			return logarithmic ? first.value * (last.value / first.value) ** share
					   : first.value + (last.value - first.value) * share;
		};
	};

	const roofline = () => {
		const chart = document.querySelector("circle.point, line.guide")?.ownerSVGElement;
		const name = (mark) => mark.textContent.replace(/: [^:]*$/, "");
		if (!chart)
			return null;
		const x = scale(chart, "x", true);
		const y = (pixel) => scale(chart, "y", true)(pixel);
		return {
			points: all("circle.point", chart).map((mark) => ({
				name: name(mark), intensity: x(middle(mark).x), rate: y(middle(mark).y),
			})),
			guides: all("line.guide", chart).map((mark) => ({
				name: name(mark), intensity: x(middle(mark).x),
			})),
			roofs: all("line.roof:not(.minor)", chart).map((mark) => {
				const box = mark.getBoundingClientRect();
				return { intensity: x(box.right), rate: y(box.top) };
			}),
		};
	};

	// The highest that each curve of each chart over time reaches.
	const curves = () => Object.fromEntries(all(".strip > svg").map((chart) => [
		chart.getAttribute("aria-label"),
		all(".curve", chart).map((curve) => scale(chart, "y")(curve.getBoundingClientRect().top)),
	]));

	// The points of each plot of a scaling study.
	const sizes = () => Object.fromEntries([...new Set(all("circle.size").map((mark) => mark.ownerSVGElement))].map((chart) => {
		const name = chart.getAttribute("aria-label") ?? chart.querySelector("title").textContent;
		return [name, all("circle.size", chart).map((mark) => ({
			series: mark.textContent.replace(/,.*/, ""),
			cores: scale(chart, "x", true)(middle(mark).x),
			value: scale(chart, "y", name === "Speed-up")(middle(mark).y),
		}))];
	}));

	const root = document.documentElement;
	return {
		text: document.body?.innerText ?? root.textContent,
		elements: [...new Set(all("*").map((element) => element.localName))],
		sections: all("section[id]").map((section) => section.id),
		background: getComputedStyle(document.body ?? root).backgroundColor,
		height: root.scrollHeight,
		overflows: root.scrollWidth > window.innerWidth,
		tiles: Object.fromEntries(all(".tile").map((tile) => [tile.id, tile.querySelector(".value").textContent])),
		heat_rows: all(".heat").length,
		bars: all(".bar").length,
		roofline: roofline(),
		curves: curves(),
		sizes: sizes(),
	};
})();
