"""The ways in which real charts depend on the cluster, the clock and chance, each in one small template."""

from support.charts import chart_metadata, config_map_template

SUBCHART = {
    "charts/part/Chart.yaml": chart_metadata("part"),
    "charts/part/templates/part.yaml": config_map_template("part", a='"first"'),
}

MADE_ONCE = """\
{{- if not (lookup "v1" "Secret" .Release.Namespace "once") }}
apiVersion: v1
kind: Secret
metadata: {name: once}
stringData: {password: {{ randAlphaNum 20 | quote }}}
{{- end }}
"""
KEPT_PASSWORD = """\
{{- $old := lookup "v1" "Secret" .Release.Namespace "kept" }}
apiVersion: v1
kind: Secret
metadata:
  name: kept
  labels:
    edition: first
data:
  password: {{ dig "data" "password" (randAlphaNum 20 | b64enc) $old }}
"""
CHECKSUM_ON_PODS = """\
apiVersion: apps/v1
kind: Deployment
metadata: {name: store}
spec:
  replicas: 0
  selector: {matchLabels: {app: store}}
  template:
    metadata:
      labels: {app: store}
      annotations:
        checksum: {{ include (print $.Template.BasePath "/kept.yaml") . | sha256sum }}
    spec:
      containers: [{name: app, image: missing}]
"""
FAILS_ON_UPGRADE = """\
{{- if .Release.IsUpgrade }}
{{- fail "an upgrade needs the password that the install has made" }}
{{- end }}
"""
VOLATILE_TEMPLATES = {
    "templates/once.yaml": MADE_ONCE,
    "templates/kept.yaml": KEPT_PASSWORD,
    "templates/store.yaml": CHECKSUM_ON_PODS,
    "templates/mirror.yaml": config_map_template(
        "mirror", seen='lookup "v1" "ConfigMap" .Release.Namespace "source" | dig "data" "colour" "none"'
    ),
    "templates/chance.yaml": config_map_template(
        "chance", token="randAlphaNum 16", coin="randInt 0 2", order='keys (dict "a" 1 "b" 2) | join ""'
    ),
    # The zone stands in for another day.
    "templates/clock.yaml": config_map_template("clock", at="now | unixEpoch", zone='now | date "MST"'),
    "templates/server.yaml": config_map_template(
        "server", helm=".Capabilities.HelmVersion.Version", at=".Release.Revision"
    ),
    "templates/named.yaml": config_map_template("named-{{ randAlpha 8 | lower }}", a='"b"'),
    "templates/prose.yaml": config_map_template("prose", help='"Each request starts with a lookup."'),
}


def in_subchart(files):
    """The files of a chart whose subchart `part` holds `files`."""
    return SUBCHART | {f"charts/part/{name}": text for name, text in files.items()}


def prepare_the_cluster(kube):
    """Creates the ConfigMap that the templates look up."""
    kube("create", "configmap", "source", "--from-literal=colour=red")


def change_the_cluster(kube):
    """Deletes the ConfigMap that the templates have looked up. Returns the objects that are then there."""
    kube("delete", "configmap", "source")
    kube("rollout", "status", "deployment/store")
    return kube("get", "secrets,configmaps,deployments", "-ojson")
