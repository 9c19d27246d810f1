"use strict";
{% include "saving.js" +%}
{% include "marking.js" +%}
{% include "forms.js" +%}
