{{- include "lab.crds" (dict "root" .) }}
