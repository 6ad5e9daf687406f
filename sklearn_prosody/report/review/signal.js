// A token's sound and its picture. Spectrograms are made here, as images would double the page.

const WIDE = { seconds: 0.008, top: 5000, range: 50, share: 0.3 };
const NARROW = { seconds: 0.05, range: 45 };
const EDGE = { left: 46, right: 8, top: 6, bottom: 22, gap: 8 };
const FADE = 0.005;

const semitones = hz => 12 * Math.log2(hz / 100);
const hertz = value => 100 * 2 ** (value / 12);

// From base64 of G.711 mu-law.
function decodeSound(text) {
  return Float32Array.from(atob(text), letter => {
    const code = ~letter.charCodeAt(0);
    const size = ((((code & 15) << 3) + 132) << ((code >> 4) & 7)) - 132;
    return (code & 128 ? -size : size) / 32768;
  });
}

function wavAddress(samples, rate) {
  const file = new DataView(new ArrayBuffer(44 + 2 * samples.length));
  [..."RIFF    WAVEfmt                     data"].forEach((c, i) => file.setUint8(i, c.charCodeAt(0)));
  const sizes = { 4: file.byteLength - 8, 16: 16, 20: 0x10001, 24: rate, 28: 2 * rate, 32: 0x100002, 40: 2 * samples.length };
  for (const [at, value] of Object.entries(sizes)) file.setUint32(at, value, true);
  samples.forEach((value, i) => {
    const fade = Math.min(1, Math.min(i, samples.length - 1 - i) / (FADE * rate));
    file.setInt16(44 + 2 * i, 32767 * value * fade, true);
  });
  return "data:audio/wav;base64," + btoa(Array.from(new Uint8Array(file.buffer), byte => String.fromCharCode(byte)).join(""));
}

// Silent where frames lie more than a few steps apart, as the voice is.
function humOf(times, f0, rate) {
  const steps = times.slice(1).map((time, i) => time - times[i]), samples = [];
  const usual = [...steps].sort((a, b) => a - b)[steps.length >> 1];
  let phase = 0, level = 0;
  steps.forEach((step, i) => {
    const length = Math.round(Math.min(step, 1) * rate), isVoiced = step < 2.5 * usual;
    for (let n = 0; n < length; n++) {
      phase += (2 * Math.PI * (f0[i] + ((f0[i + 1] - f0[i]) * n) / length)) / rate;
      level += (isVoiced - level) / (FADE * rate);
      samples.push(0.3 * level * [1, 2, 3, 4, 5].reduce((sum, k) => sum + Math.sin(k * phase) / k ** 1.5, 0));
    }
  });
  return samples;
}

function fourier(real, imaginary) {
  const size = real.length;
  for (let i = 1, j = 0; i < size; i++) {
    let bit = size >> 1;
    for (; j & bit; bit >>= 1) j ^= bit;
    j ^= bit;
    if (i < j) [real[i], real[j]] = [real[j], real[i]];
  }
  for (let half = 1; half < size; half *= 2) {
    for (let k = 0; k < half; k++) {
      const cos = Math.cos((Math.PI * k) / half), sin = -Math.sin((Math.PI * k) / half);
      for (let a = k, b = k + half; a < size; a += 2 * half, b += 2 * half) {
        const x = real[b] * cos - imaginary[b] * sin, y = real[b] * sin + imaginary[b] * cos;
        real[b] = real[a] - x;
        imaginary[b] = imaginary[a] - y;
        real[a] += x;
        imaginary[a] += y;
      }
    }
  }
}

// A canvas with a column for each of 400 times, and a row for each frequency up to `top`.
function spectrogram(samples, rate, { seconds, top, range }, tilt) {
  const length = Math.round(seconds * rate), size = 2 ** Math.ceil(Math.log2(3 * length));
  const image = new ImageData(400, Math.ceil((top * size) / rate));
  const levels = new Float32Array(image.width * image.height);
  const taper = Float32Array.from({ length }, (_, i) => Math.sin((Math.PI * i) / length) ** 2);
  for (let x = 0; x < image.width; x++) {
    const first = Math.round(((x + 0.5) / image.width) * samples.length - length / 2);
    const real = new Float32Array(size), imaginary = new Float32Array(size);
    taper.forEach((weight, i) => (real[i] = weight * ((samples[first + i] ?? 0) - tilt * (samples[first + i - 1] ?? 0))));
    fourier(real, imaginary);
    for (let y = 0; y < image.height; y++) {
      const bin = image.height - 1 - y, power = (real[bin] ** 2 + imaginary[bin] ** 2 + real[bin + 1] ** 2 + imaginary[bin + 1] ** 2);
      levels[y * image.width + x] = 10 * Math.log10(power + 1e-12);
    }
  }
  const loudest = levels.reduce((a, b) => Math.max(a, b), -60);
  levels.forEach((level, i) => (image.data[4 * i + 3] = 220 * Math.max(0, 1 + (level - loudest) / range) ** 1.5));
  const canvas = Object.assign(document.createElement("canvas"), { width: image.width, height: image.height });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

function ticks(low, high, most) {
  const decade = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = decade * [1, 2, 5, 10].find(size => (high - low) / (size * decade) <= most);
  const first = Math.ceil(low / step), count = Math.floor(high / step) - first + 1;
  return Array.from({ length: count }, (_, i) => +((first + i) * step).toPrecision(10));
}

function timeAt(canvas, [first, last], clientX) {
  const box = canvas.getBoundingClientRect();
  return first + ((last - first) * (clientX - box.left - EDGE.left)) / (box.width - EDGE.left - EDGE.right);
}

// `token` has its times; `pitch` is its F0 as corrected; `template` is {times, values, colour}.
function drawSignal(canvas, token, { samples, rate, pitch, template, stretch, unit, pictures }) {
  const { width, height } = canvas.getBoundingClientRect();
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  const [first, last] = [token.shown[0], Math.max(token.shown[1], token.shown[0] + 0.001)];
  const left = EDGE.left, span = width - left - EDGE.right, bottom = height - EDGE.bottom;
  const x = time => left + span * Math.min(1, Math.max(0, (time - first) / (last - first)));

  function panel(top, floor, low, high, picture) {
    const y = value => floor - ((floor - top) * (value - low)) / (high - low);
    if (picture) pen.drawImage(picture, left, top, span, floor - top);
    Object.assign(pen, { strokeStyle: "#c5cad1", fillStyle: "#5b6470", textAlign: "right", textBaseline: "middle" });
    pen.strokeRect(left, top, span, floor - top);
    for (const tick of ticks(low, high, (floor - top) / 30)) {
      if (y(tick) > top + 14) pen.fillText(tick, left - 5, y(tick));
    }
    pen.fillText(unit, left - 5, top + 4);
    return y;
  }

  const values = [...pitch.values, ...pitch.before, ...(template?.values ?? [])];
  let y;
  if (samples) {
    // At least three harmonics, so that a track on the second can be told from one on the first.
    const usual = [...pitch.before].sort((a, b) => a - b)[pitch.before.length >> 1] ?? 200;
    const top = Math.min(rate / 2.2, 200 * Math.ceil(Math.max(3.5 * usual, 1.1 * Math.max(0, ...values)) / 200));
    const middle = EDGE.top + WIDE.share * (bottom - EDGE.top);
    panel(EDGE.top, middle, 0, WIDE.top, (pictures.wide ??= spectrogram(samples, rate, WIDE, 0.95)));
    y = panel(middle + EDGE.gap, bottom, 0, top, (pictures[top] ??= spectrogram(samples, rate, { ...NARROW, top }, 0)));
  } else {
    const [low, high] = values.length ? [Math.min(...values), Math.max(...values)] : [100, 200];
    const room = 0.1 * (high - low) || 1;
    y = panel(EDGE.top, bottom, low - room, high + room);
  }
  Object.assign(pen, { textAlign: "center", textBaseline: "top" });
  const labelWidth = pen.measureText(`${last.toFixed(2)} s`).width;  // late in a recording, times are longer
  for (const tick of ticks(first, last, span / (labelWidth + 24))) {
    pen.fillText(token.isTimed ? `${tick} s` : tick, Math.min(x(tick), width - 16), bottom + 6);
  }

  function dots(values, radius, colour) {
    pen.fillStyle = colour;
    token.frames.forEach((time, i) => {
      pen.beginPath();
      pen.arc(x(time), y(values[i]), radius, 0, 2 * Math.PI);
      pen.fill();
    });
  }
  function band(from, to, colour) {
    pen.fillStyle = colour;
    pen.fillRect(x(from), EDGE.top, x(to) - x(from), bottom - EDGE.top);
  }
  dots(pitch.before, 1.5, "#8a8f98");
  dots(pitch.values, 3.4, "#fff");
  dots(pitch.values, 2.2, "#d4145a");
  if (template) {
    pen.beginPath();
    template.times.forEach((time, i) => time <= last && pen.lineTo(x(time), y(template.values[i])));
    Object.assign(pen, { strokeStyle: "#0072b2", lineWidth: 2 });
    pen.setLineDash([6, 3]);
    pen.stroke();
  }
  band(first, token.start, "#ffffffa0");
  band(token.end, last, "#ffffffa0");
  pen.fillStyle = "#1c2128";
  for (const time of [token.start, token.end].filter(time => first < time && time < last - 0.001)) {
    pen.fillRect(x(time) - 0.5, EDGE.top, 1, bottom - EDGE.top);
  }
  if (stretch) band(...stretch, "#f0c00040");
}

// Lines as [values, colour, width], all on one scale.
function sketch(lines, low, high) {
  const space = "http://www.w3.org/2000/svg", svg = document.createElementNS(space, "svg");
  for (const [name, value] of Object.entries({ viewBox: "0 -4 100 108", preserveAspectRatio: "none", "aria-hidden": true })) {
    svg.setAttribute(name, value);
  }
  for (const [values, colour, width] of lines) {
    const line = svg.appendChild(document.createElementNS(space, "polyline"));
    const points = values.map((value, i) => [(100 * i) / (values.length - 1), (100 * (high - value)) / (high - low || 1)]);
    line.setAttribute("points", points.join(" "));
    Object.assign(line.style, { stroke: colour, strokeWidth: width });
  }
  return svg;
}
