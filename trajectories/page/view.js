const links = [...document.querySelectorAll("nav a")];
const filters = [...document.querySelectorAll("header select")];
const search = document.querySelector("header input");
const pictures = JSON.parse(document.getElementById("pictures").textContent);
const articleOf = (link) => document.querySelector(link.hash);

function show() {
  const listed = links.filter((link) => !link.hidden);
  const current = listed.find((link) => link.hash === location.hash) ?? listed[0];
  for (const link of links) {
    link.ariaCurrent = link === current ? "true" : null;
    articleOf(link).hidden = link !== current;
  }
  document.getElementById("nothing").hidden = Boolean(current);
  document.querySelector("output").textContent = `${listed.length} of ${links.length}`;
  for (const image of current ? articleOf(current).querySelectorAll("img[data-picture]") : []) {
    image.src = pictures[image.dataset.picture];
  }
  document.querySelector("main").scrollTop = 0;
}

function filter() {
  const wanted = search.value.toLowerCase();
  for (const link of links) {
    const chosen = filters.every(({ name, value }) => !value || link.dataset[name] === value);
    link.hidden = !chosen || Boolean(wanted && !articleOf(link).textContent.toLowerCase().includes(wanted));
  }
  show();
}

document.querySelector("header").addEventListener("input", filter);
addEventListener("hashchange", show);
filter();
