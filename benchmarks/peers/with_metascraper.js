// `extract LIST` or `preview LIST FOLDER`: the same work as ours, with metascraper and sharp.
process.env.METASCRAPER_RE2 = "false"; // its optional native module is downloaded at install time
const fs = require("fs");
const rules = ["title", "description", "image", "author", "date", "publisher", "lang"];
const metascraper = require("metascraper")(rules.map((name) => require(`metascraper-${name}`)()));
const [task, list, folder] = process.argv.slice(2);
const lines = fs.readFileSync(list, "utf8").trim().split("\n");

async function preview(url, number) {
  const response = await fetch(url);
  const fields = await metascraper({ url, html: await response.text() });
  try {
    const image = Buffer.from(await (await fetch(fields.image)).arrayBuffer());
    await require("sharp")(image).rotate().resize(400, 400, { fit: "inside", withoutEnlargement: true }).jpeg({ quality: 85 }).toFile(`${folder}/${number}.jpg`);
  } catch {
    // No usable image; the text still counts.
  }
  fs.appendFileSync(`${folder}/previews.jsonl`, JSON.stringify({ ...fields, link: url }) + "\n");
}

async function worker() {
  while (lines.length) {
    const line = lines.pop();
    if (task === "preview") await preview(line, lines.length);
    else await metascraper({ url: line.split("\t")[0], html: fs.readFileSync(line.split("\t")[1], "utf8") });
  }
}

Promise.all(Array.from({ length: task === "preview" ? 8 : 1 }, worker));
