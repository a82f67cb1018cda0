export const projectDir = "/home/user/tides";

export const files = {
  "README.md": `# tides

Readings from three harbour gauges, and a script that sums them up.

    bash bin/report.sh
`,
  "config.json": `{
  "units": "m",
  "warn_above": 4.5,
  "gauges": [
    { "name": "north-pier", "active": true },
    { "name": "lifeboat-slip", "active": true },
    { "name": "old-quay", "active": false }
  ]
}
`,
  "bin/report.sh": `#!/bin/bash
# TODO: leave out the gauges that are not active
set -euo pipefail
limit=$(jq .warn_above config.json)

awk -F, -v limit="$limit" '
  NR > 1 && $3 > high[$1] { high[$1] = $3 }
  END { for (g in high) printf "%-14s %.2f%s\\n", g, high[g], (high[g] > limit ? " WARNING" : "") }
' data/readings.csv | sort
`,
  "data/readings.csv": `gauge,time,height
north-pier,06:00,1.12
north-pier,12:00,4.71
north-pier,18:00,1.30
lifeboat-slip,06:00,0.94
lifeboat-slip,12:00,4.38
lifeboat-slip,18:00,1.07
old-quay,06:00,1.25
old-quay,12:00,4.52
`,
  "notes/gauges.txt": "The float at old-quay sticks at low water.\nTODO: replace it before the spring tides\n",
};

export const examples = {
  Report: "bash bin/report.sh | pr -tn",
  Search: "grep -rn --color TODO",
  "Query JSON": "jq '.gauges[] | select(.active).name' config.json",
  "Edit files": "sed -i s/4.5/4.6/ config.json; bash bin/report.sh > report.txt",
  "Loop for ever": "while :; do ((++n % 500000)) || echo $n turns; done",
};
