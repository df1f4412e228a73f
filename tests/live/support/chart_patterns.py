"""The ways in which real charts depend on the cluster, the clock and chance, each in one small template."""

from support.charts import about, showing

PART = {"charts/part/Chart.yaml": about("part"), "charts/part/templates/part.yaml": showing("part", a='"first"')}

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
GUARDED = """\
{{- if .Release.IsUpgrade }}
{{- fail "an upgrade needs the password that the install has made" }}
{{- end }}
"""
PATTERNS = {
    "templates/once.yaml": MADE_ONCE,
    "templates/kept.yaml": KEPT_PASSWORD,
    "templates/store.yaml": CHECKSUM_ON_PODS,
    "templates/mirror.yaml": showing(
        "mirror", seen='lookup "v1" "ConfigMap" .Release.Namespace "source" | dig "data" "colour" "none"'
    ),
    "templates/chance.yaml": showing(
        "chance", token="randAlphaNum 16", coin="randInt 0 2", order='keys (dict "a" 1 "b" 2) | join ""'
    ),
    # The zone stands in for another day.
    "templates/clock.yaml": showing("clock", at="now | unixEpoch", zone='now | date "MST"'),
    "templates/server.yaml": showing("server", helm=".Capabilities.HelmVersion.Version", at=".Release.Revision"),
    "templates/named.yaml": showing("named-{{ randAlpha 8 | lower }}", a='"b"'),
    "templates/prose.yaml": showing("prose", help='"Each request starts with a lookup."'),
}


def in_subchart(files):
    return PART | {f"charts/part/{name}": text for name, text in files.items()}


def prepare_the_cluster(kube):
    kube("create", "configmap", "source", "--from-literal=colour=red")


def change_the_cluster(kube):
    """Takes away what the chart has looked up. Returns the objects that are then there."""
    kube("delete", "configmap", "source")
    kube("rollout", "status", "deployment/store")
    return kube("get", "secrets,configmaps,deployments", "-ojson")
